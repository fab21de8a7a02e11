add_library(racebench_report STATIC json.c junit.c page.c progress.c report.c sketch.c text.c
                                    variants.c)
rb_plain_target(racebench_report)
target_link_libraries(racebench_report PUBLIC racebench_replay)
target_sources(racebench_report PRIVATE columns.c html.c timeline_json.c)
rb_embed(html.c html/page.css html/page.html html/page.js)
