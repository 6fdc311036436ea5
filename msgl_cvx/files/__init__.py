"""Tables and bundles, to and from arrays."""
