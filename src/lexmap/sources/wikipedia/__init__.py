"""MediaWiki dumps: pages, site rules, wikitext and the catalogue."""
