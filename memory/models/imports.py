"""What imports keep."""
