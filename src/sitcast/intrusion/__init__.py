"""Who got in: from the evidence in alerts to one story for each victim."""
