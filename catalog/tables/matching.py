"""What matching needs to find candidates, and the operator's decisions."""
