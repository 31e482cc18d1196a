"""Reports: a page, figures and tables, all made from a run folder alone."""
