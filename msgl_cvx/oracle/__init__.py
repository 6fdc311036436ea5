"""Judging answers: the cross-check of our routes."""
