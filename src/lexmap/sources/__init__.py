"""Files and downloads to documents."""
