"""From a matrix to eigenvalues and energies, and polynomials on them."""
