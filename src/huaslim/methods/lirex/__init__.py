"""LIREx (Zhao and Vydiswaran 2021), as adapted for the poster of Stacey et al."""
