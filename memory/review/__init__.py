"""What people do about agents' writes: proposals, decisions and flags."""
