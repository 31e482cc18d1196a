"""Looking ahead: alpha-beta for any evaluator, and the exact endgame."""
