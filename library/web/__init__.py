"""What the ways in share: access, middleware, the page cache, live events, addresses, paging and error pages."""
