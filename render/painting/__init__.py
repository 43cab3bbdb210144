"""Graphics that are painted into a frame or onto the page."""
