"""Makes new calls of each rule by changing those in the cases. All but `scope` runs in PyTorch's interpreter."""
