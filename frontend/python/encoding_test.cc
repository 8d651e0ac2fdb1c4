#include "frontend/python/encoding.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::python {
namespace {

using ::testing::HasSubstr;

std::string ErrorOf(const std::string& bytes) {
  return std::string(Decode(bytes, DeclaredEncoding(bytes)).status().message());
}

TEST(EncodingTest, FindsTheDeclaration) {
  EXPECT_EQ(DeclaredEncoding("# -*- coding: gbk -*-\n"), "GBK");
  EXPECT_EQ(DeclaredEncoding("#!/bin/python\r\n# vim: fileencoding=euc_kr"), "EUC-KR");
  EXPECT_EQ(DeclaredEncoding("\n# coding style, coding:latin_1\n"), "LATIN1");
  EXPECT_EQ(DeclaredEncoding("# coding: utf-8-sig\n"), "UTF-8");
}

TEST(EncodingTest, IgnoresWhatPythonIgnores) {
  for (const char* text : {"", "\n\n# coding: gbk\n", "x = 1\n# coding: gbk\n",
                           "x = 1  # coding: gbk\n", "# coding:\n"}) {
    EXPECT_EQ(DeclaredEncoding(text), "UTF-8") << text;
  }
}

TEST(EncodingTest, GoesBothWays) {
  std::string gbk;
  std::string utf8;
  for (int i = 0; i < 10000; ++i) {
    gbk += "\xC4\xA3\\";
    utf8 += "模\\";
  }
  EXPECT_EQ(*Decode(gbk, "GBK"), utf8);
  EXPECT_EQ(*Encode(utf8, "GBK"), gbk);
  EXPECT_EQ(*Decode("\\~", DeclaredEncoding("# coding: shift_jis")), "\\~");
}

TEST(EncodingTest, SaysWhereAndWhy) {
  EXPECT_THAT(ErrorOf("x = 1\n# \xC4\xE3\n"), HasSubstr("line 2:2: the text is not UTF-8"));
  EXPECT_THAT(ErrorOf("# coding: gbk\n# \xC4\xA3\xFF\n"), HasSubstr("line 2:3: the text is not"));
  EXPECT_THAT(ErrorOf("# coding: klingon\n"), HasSubstr("unknown encoding, KLINGON"));
  // CP932 has two codes for one character.
  EXPECT_THAT(ErrorOf("# coding: cp932\n# \x87\x90\n"), HasSubstr("would change"));
  EXPECT_THAT(Encode("a\n模", "LATIN1").status().message(), HasSubstr("line 2:0"));
}

}  // namespace
}  // namespace sporeport::python
