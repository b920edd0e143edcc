"""Tests of independence that hold on financial data."""
