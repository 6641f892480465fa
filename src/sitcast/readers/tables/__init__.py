"""Tables: events, series and inventories, as people and spreadsheets save them."""
