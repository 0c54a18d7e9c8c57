"""Speed, scale and accuracy on real entries. Run from the checkout: python -m benchmarks --help"""
