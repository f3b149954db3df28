-- The table of a `clickhouse` target. sweepd creates it, under the target's name for it, if it is missing.
CREATE TABLE IF NOT EXISTS sweepd_results (
  batch String,            -- the insert that brought the row; sweepd looks for it before it sends
  id UInt32,               -- within the batch
  kind String,             -- 'measurement', or 'dynamo' for a whole row of a dynamo CSV
  timestamp DateTime,      -- of the upload
  repo String,
  head_branch String,
  head_sha String,
  workflow_id UInt64,
  run_attempt UInt32,
  job_id UInt64,
  runner String,
  test_name String,        -- the job, or the config in the name of a PyTorch artifact
  filename String,
  sweep String,
  run UInt64,
  label String,
  config String,
  matrix String,           -- JSON
  round UInt32,
  benchmark String,
  variant String,
  metric String,
  value Nullable(Float64), -- for a dynamo row its speedup, or null if the model failed
  unit String,
  better String,
  partial UInt8,           -- 1 if the run did not succeed
  fields Nested(name String, value String) -- every column of a dynamo row, as written
) ENGINE = ReplacingMergeTree ORDER BY (batch, id)
