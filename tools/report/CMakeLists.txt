add_library(racebench_report STATIC
  columns.c distinct_count.c finding_text.c groups.c html.c json.c junit.c page.c progress.c report.c
  sarif.c suite.c suite_text.c text.c timeline_json.c variants.c)
set_source_files_properties(sarif.c PROPERTIES COMPILE_DEFINITIONS RB_VERSION="${PROJECT_VERSION}")
rb_plain_target(racebench_report)
target_link_libraries(racebench_report PUBLIC racebench_replay)
rb_embed(html.c html/details.js html/find.js html/lanes.js html/marks.js html/overview.js html/page.css
         html/page.html html/page.js html/schedule.js html/view.js)
