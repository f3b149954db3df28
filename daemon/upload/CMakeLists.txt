sweepd_embed(${PROJECT_SOURCE_DIR}/docs/clickhouse.sql kClickhouseSql)

sweepd_folder(upload USES alerts explain http import score
  MESSAGES messages.hpp
  RULES comment_text.cpp notice_text.cpp scribe_messages.cpp upload_rules.cpp v3_records.cpp
  SERVICE courier.cpp notifier.cpp service.cpp
  TRANSFER delivery.cpp run_export.cpp target_clickhouse.cpp target_github_comment.cpp target_github_issue.cpp
    target_s3.cpp target_scribe.cpp target_v3.cpp target_webhook.cpp v3_key.cpp worker.cpp
  CLIENT cli.cpp)
