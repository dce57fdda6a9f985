"""What an analyst asks of data and of a model: inspect, explain, audience and audit."""
