// How many gain limits one extractor serves. Rust includes this file too.
4
