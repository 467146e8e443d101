"""Speed measurements and validation studies. Run them from the top of the checkout."""
