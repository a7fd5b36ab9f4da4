"""An HTTP API and a web page around one extractor."""
