"""The Go Text Protocol, version 2, as Othello programs speak it: both of its ends."""
