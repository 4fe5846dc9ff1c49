"""HTML pages, plots and videos."""
