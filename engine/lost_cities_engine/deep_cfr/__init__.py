"""The Deep CFR trainer. Only this package imports torch."""
