"""The radial kernels, Gaussian and Laplacian: exact, and in cheaper forms with error bounds."""
