"""Tables and figures from records. Nothing here trains."""
