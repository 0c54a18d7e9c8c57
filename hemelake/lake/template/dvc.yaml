# hemelake rewrites this file on each refresh. code.json holds a digest of each stage's code.
stages:
  shards:
    desc: Voxel grids at edges 17, 20 and 24
    cmd: hemelake stage shards
    deps: [ingest/pocket_atoms, ingest/sites.parquet]
    params:
      - code.json: [shards]
    outs:
      - shards: {persist: true}
  labels:
    desc: A function label for each heme, with its rule and evidence
    cmd: hemelake stage labels
    deps:
      - ingest/annotations.parquet
      - ingest/chains.parquet
      - ingest/entries.parquet
      - ingest/go_terms.parquet
      - ingest/ligands.parquet
      - ingest/sites.parquet
      - label_corrections.csv
    params:
      - code.json: [labels]
    outs: [tables/labels.parquet]
  sequences:
    desc: Sequence clusters and families
    cmd: hemelake stage sequences
    deps: [ingest/annotations.parquet, ingest/chains.parquet, ingest/sites.parquet]
    params:
      - code.json: [sequences]
    outs: [tables/sequences.parquet]
  datasets:
    desc: The heme table, and the datasets with their funnels and folds
    cmd: hemelake stage datasets
    deps: [ingest, tables/labels.parquet, tables/sequences.parquet, params.yaml]
    params:
      - code.json: [datasets]
    outs: [tables/hemes.parquet, tables/dataset_members.parquet, tables/funnels.parquet]
