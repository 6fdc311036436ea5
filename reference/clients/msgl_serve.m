% Answer cases over standard input and output, a line of JSON for each:
%
%   msgl-cvx conform -- octave-cli clients/msgl_serve.m

addpath(fileparts(mfilename('fullpath')));
while true
  try
    line = input('', 's');                   % fgetl would wait for the line after this one
  catch
    break                                    % the judge has closed the input
  end
  request = jsondecode(line);
  for name = fieldnames(request.inputs)'
    value = request.inputs.(name{1});
    if isstruct(value) && numel(value.shape) == 2
      request.inputs.(name{1}) = reshape(value.data, value.shape(2), value.shape(1))';
    elseif isstruct(value)
      request.inputs.(name{1}) = value.data;
    end
  end
  fprintf('%s\n', msgl_answer(request));
  fflush(stdout);
end
