"""What the product is measured against, each written as its users would write it."""
