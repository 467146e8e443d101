"""Tables from any vendor, known by their headers."""

from .layout import Kind, Layout, Role

HEADERS: dict[Role, str] = {
    "time": "time timestamp datetime tradetime dateandtime tradetimestamp tradedatetime dt ts "
    "transacttime transactiontime executiontime exectime exchangetime exchtime exchangetimestamp "
    "siptimestamp eventtime tradingtime timeofday unixtime unix epoch epochtime createdat "
    "createdtime createtime executedat localtime seconds zeit uhrzeit heure hora",
    "date": "date tradedate tradingdate dates tradingday datum fecha",
    "millisecond": "millisecond milliseconds millis msec",
    "price": "price tradeprice last lastprice tradedprice lasttradeprice lasttradedprice lastsale "
    "lasttrade executionprice execprice fillprice dealprice px lastpx tradepx prc ltp prices "
    "preis kurs prix precio",
    "size": "size volume quantity qty amount tradesize tradevolume tradequantity tradeqty lastsize "
    "lastqty lastvolume shares vol",
    "side": "side takerside aggressorside aggressor",
    "news": "news",
    "bid": "bid bidprice bestbid bestbidprice bidpx",
    "ask": "ask askprice bestask bestaskprice askpx offer offerprice bestoffer ofr",
    "symbol": "symbol ticker sym ric instrument instrumentname instrumentid security securityid "
    "contract pair productid isin cusip stock",
    "contract": "contract expiry expiration expirydate expirationdate contractmonth deliverydate",
    "strike": "strike strikeprice",
    "right": "putcall callput optiontype right",
}
# These name many things, so they count only if the column's values fit.
DOUBTFUL = (
    "type tradetype ticktype eventtype event direction tradedirection tradeside buysell bs sign"
)
# Beside "price", "time" or "date" in a header, these words say that it is not the trade's.
NOT_A_TRADES = {
    *("bid", "ask", "offer", "mid", "open", "high", "low", "close", "closing", "prev", "previous"),
    *("avg", "average", "strike", "settle", "settlement", "mark", "index", "limit", "stop"),
    *("change", "zone", "force", "frame", "unit", "type", "maturity", "value", "ex", "report"),
}
KINDS: dict[str, Kind] = {
    **dict.fromkeys(["trade", "t", "last"], "trade"),
    **dict.fromkeys(["bid", "b", "best_bid"], "bid"),
    **dict.fromkeys(["ask", "a", "best_ask", "offer"], "ask"),
    **dict.fromkeys(["quote", "q"], "quote"),
}

PLAIN = Layout(name="plain", title="a plain table", headers=HEADERS, kinds=KINDS)
LAYOUTS = (
    PLAIN,
    Layout(
        name="split-clock",
        title="a table with hours, minutes and seconds apart",
        marks="hour minute second",
        headers={**HEADERS, "time": "hour", "minute": "minute", "second": "second"},
    ),
)
