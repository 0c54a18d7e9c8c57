"""One structure file in; its entry, chain, heme and ligand rows and its pockets out."""
