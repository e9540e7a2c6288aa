"""Users' labels and the taggers taught from them."""
