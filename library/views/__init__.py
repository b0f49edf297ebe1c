"""The pages: one function a request."""
