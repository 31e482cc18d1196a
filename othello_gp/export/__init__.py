"""Trees that leave evoplay: simplified, and written for programs and papers."""
