"""Random-matrix theory of kernel methods: LS-SVM and kernel spectral clustering."""
