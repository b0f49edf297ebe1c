"""What all formats share: cells, tables, and where each column goes. Start at `records`."""
