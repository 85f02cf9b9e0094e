/// One line of an invoice.
pub struct Line {
    pub cents_each: u32,
    pub quantity: u32,
}

impl Line {
    fn cost(&self) -> u32 {
        self.cents_each * self.quantity
    }
}
