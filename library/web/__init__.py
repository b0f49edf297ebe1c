"""What the pages and API routes of all features share. Start at `access`, which guards every view.

- `forms`, `submissions`, `selection`: base forms, handling a POST once, and the books that it is about
- `addresses`, `redirects`, `paging`: URLs
- `frame`, `filters`: what templates need
- `page_cache`, `error_pages`, `middleware`, `sessions`, `health`: around the views
- `api`, `tokens`: the API's authentication and shared schemas
- `admin_site`: the site of Django's admin
"""
