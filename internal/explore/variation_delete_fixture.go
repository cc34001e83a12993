package explore

// deleteFixture finds finalizers that need another object. It forces no reconciles, since a controller
// that does not watch a fixture may notice its loss late.
func deleteFixture(c *checkpoint) {
	for _, fixture := range c.fixtures {
		c.add(fixture.String(), deletion(fixture.ref, ""))
	}
}
