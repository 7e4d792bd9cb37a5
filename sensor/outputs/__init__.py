"""Ways for events to leave the sensor."""
