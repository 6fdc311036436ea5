"""The five metric learners that the paper competes with."""
