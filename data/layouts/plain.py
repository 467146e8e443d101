"""Tables from any vendor, known by their headers."""

from .layout import Kind, Layout, Role

# Under these headers, a true or a buy means that the taker sold.
OPPOSITE_SIDES = "isbuyermaker buyerismaker buyermaker makerside passiveside issell"
HEADERS: dict[Role, str] = {
    "time": "time timestamp datetime tradetime dateandtime tradetimestamp tradedatetime dt ts "
    "transacttime transactiontime executiontime exectime exchangetime exchtime exchangetimestamp "
    "siptimestamp eventtime tradingtime timeofday unixtime unix epoch epochtime createdat "
    "createdtime createtime executedat localtime seconds zeit uhrzeit heure hora",
    "date": "date tradedate tradingdate dates tradingday datum fecha",
    "second": "second seconds secs",
    "millisecond": "millisecond milliseconds millis msec",
    "microsecond": "microsecond microseconds micros usec",
    "nanosecond": "nanosecond nanoseconds nanos nsec",
    "half": "ampm meridiem",
    "zone": "timezone tz",
    "price": "price tradeprice last lastprice tradedprice lasttradeprice lasttradedprice lastsale "
    "lasttrade executionprice execprice fillprice dealprice px lastpx tradepx prc ltp prices "
    "preis kurs prix precio",
    "size": "size volume quantity qty amount tradesize tradevolume tradequantity tradeqty lastsize "
    "lastqty lastvolume shares vol",
    "side": f"side takerside aggressorside aggressor initiatorside isbuy {OPPOSITE_SIDES}",
    "news": "news",
    "bid": "bid bidprice bestbid bestbidprice bidpx",
    "ask": "ask askprice bestask bestaskprice askpx offer offerprice bestoffer ofr",
    "symbol": "symbol ticker sym ric instrument instrumentname instrumentid security securityid "
    "contract pair productid isin cusip stock symbolname tradingsymbol tickersymbol stocksymbol "
    "stockcode stockname seccode secid securitycode securityname instrumentcode windcode permno "
    "sedol figi currencypair product asset",
    "contract": "contract expiry expiration expirydate expirationdate contractmonth deliverydate "
    "deliverymonth contractdelivery",
    "strike": "strike strikeprice",
    "right": "putcall callput optiontype right",
}
# These name many things, so they count only if the column's values fit.
DOUBTFUL = (
    "type tradetype ticktype eventtype event direction tradedirection tradeside buysell bs sign "
    "initiator oper operation msgtype messagetype recordtype updatetype"
)
# Beside "price", "time" or "date" in a header, these words say that it is not the trade's.
NOT_A_TRADES = {
    *("bid", "ask", "offer", "mid", "open", "high", "low", "close", "closing", "prev", "previous"),
    *("avg", "average", "strike", "settle", "settlement", "mark", "index", "limit", "stop"),
    *("change", "zone", "force", "frame", "unit", "type", "maturity", "value", "ex", "report"),
}
KINDS: dict[str, Kind] = {
    r"t|last|trd|(?!.*(cancel|correct|bust)).*trade.*": "trade",
    r"b|((best|quote)[ _-]?)?bid([ _-].*)?": "bid",
    r"a|((best|quote)[ _-]?)?(ask|offer)([ _-].*)?": "ask",
    r"q|quote.*|n?bbo": "quote",
}
# Vendors with a layout of their own name these themselves.
_CODES: dict[Role, str] = {
    "condition": "salecondition saleconditions tradecondition tradeconditions condition conditions "
    "cond conditioncode conditioncodes",
    "correction": "correction correctionindicator corrected cancelled canceled iscancelled "
    "iscanceled",
    "status": "tradestatus status",
}

PLAIN = Layout(name="plain", title="a plain table", headers=HEADERS | _CODES, kinds=KINDS)
LAYOUTS = (
    PLAIN,
    Layout(
        name="split-clock",
        title="a table with hours, minutes and seconds apart",
        marks="hour minute second",
        headers={**PLAIN.headers, "time": "hour", "minute": "minute", "second": "second"},
    ),
)
