//! Iterators, formatting, and a panic that unwinds through a destructor.

struct Noisy(u64);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropped {}", self.0);
    }
}

fn main() {
    let count = std::env::args().count() as u64 * 1000;
    let squares: Vec<u64> = (1..=count).map(|n| n * n).collect();
    let caught = std::panic::catch_unwind(|| {
        let _noisy = Noisy(squares.iter().sum());
        squares[count as usize]
    });
    println!("{}", caught.is_err());
}
