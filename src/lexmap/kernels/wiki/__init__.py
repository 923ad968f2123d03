"""MediaWiki XML to prose, in four passes over bytes: pages, tags, templates, then lines."""
