"""Query understanding: from typed text to the parts of an engine-neutral plan."""
