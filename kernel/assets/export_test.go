package assets

// Owners counts those that the driver keeps anything for.
func (d *Driver) Owners() int { return len(d.owners) }
