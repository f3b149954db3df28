sweepd_embed(${PROJECT_SOURCE_DIR}/docs/clickhouse.sql kClickhouseSql)

target_sources(sweepd_messages PRIVATE messages.hpp)
target_sources(sweepd_rules PRIVATE comment_text.cpp scribe_messages.cpp upload_rules.cpp v3_records.cpp)
target_sources(sweepd PRIVATE courier.cpp service.cpp)
target_sources(sweepd-transfer PRIVATE
  delivery.cpp run_export.cpp target_clickhouse.cpp target_github_comment.cpp target_github_issue.cpp
  target_s3.cpp target_scribe.cpp target_v3.cpp v3_key.cpp worker.cpp)
target_sources(sweepctl PRIVATE cli.cpp)
