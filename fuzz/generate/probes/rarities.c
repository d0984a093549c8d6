int first(int, char (*)[*]);
struct { long whole : 64 __attribute__((packed)); } s;
int scalar = {0,};
int main(void) <%
  int a<:1:> = <%0%>;
  return a<:0:> + scalar + s.whole;
%>
