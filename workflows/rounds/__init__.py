"""A prospective round: freezing a forecast, closing the roster, and resolving."""
